//! Reads level sources into one scene description.
