//! Tests of the whole pipeline and of the program.

mod cli;
