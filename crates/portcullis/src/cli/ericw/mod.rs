//! Rewrites the command lines of ericw-tools' `qbsp`, `vis` and `light` in this program's own flags.

mod options;

pub use options::TOOLS;

use super::wrong_usage;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;

/// One of the three programs.
#[derive(Clone, Copy)]
pub struct Tool {
    pub name: &'static str,
    options: &'static [ToolOption],
}

/// Its spellings without their dash and with spaces between, what follows it, and what becomes of it.
type ToolOption = (&'static str, Takes, Effect);

/// The values that follow an option.
#[derive(Clone, Copy)]
enum Takes {
    /// None, or a number that switches it on or off. So does `no` before its name.
    Switch,
    /// One word.
    Word,
    /// At least one number, and at most this many.
    Numbers(usize),
    /// A number, which may be left out for this default.
    NumberOr(&'static str),
}

#[derive(Clone, Copy)]
enum Effect {
    /// These flags of ours, with its values in place of `{}`. A switch that is off becomes none.
    Becomes(&'static str),
    /// It is on already, and these flags of ours switch it off.
    OffBecomes(&'static str),
    /// It is the world's key of the same name.
    WorldKey,
    /// `--assets`, or this other flag. As in ericw-tools, a folder that is not there is passed over.
    Folder(&'static str),
    /// It cannot matter here.
    Ignored,
    /// It cannot matter, unless it is switched off or has this value, which is refused for this reason.
    IgnoredUnless(&'static str, &'static str),
    /// It is refused for this reason, unless it is switched off.
    Refused(&'static str),
}

/// `arguments` as clap is to read them. They change only if the program's name or its command is one of the tools'.
pub fn translate(arguments: Vec<OsString>) -> Vec<OsString> {
    let mut rest = VecDeque::from(arguments);
    let program = rest.pop_front().unwrap_or_default();
    let named = |name: &std::ffi::OsStr| TOOLS.into_iter().find(|tool| name.eq_ignore_ascii_case(tool.name));
    let mut tool = Path::new(&program).file_stem().and_then(named);
    let mut translated = vec![program];
    if tool.is_none() {
        let is_global =
            |word: &mut OsString| word.to_str().is_some_and(|text| text.starts_with('-') || is_number(text));
        translated.extend(std::iter::from_fn(|| rest.pop_front_if(is_global)));
        tool = rest.front().and_then(|command| named(command));
        rest.pop_front_if(|_| tool.is_some());
    }
    if let Some(tool) = tool {
        translated.push(tool.name.into());
        while let Some(word) = rest.pop_front() {
            match word.to_str().and_then(|text| text.strip_prefix('-')).filter(|name| is_theirs(name)) {
                Some(name) => translated.extend(tool.rewrite(name, &mut rest)),
                None => translated.push(word),
            }
        }
    }
    translated.extend(rest);
    translated
}

fn is_number(text: &str) -> bool {
    text.parse::<f64>().is_ok_and(f64::is_finite)
}

/// Whether what follows a dash is spelt as their options are. Ours have two dashes or one letter.
fn is_theirs(name: &str) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word && !is_number(name) && (name.len() > 1 || name == "v")
}

impl Tool {
    /// What the option `name` becomes. Its values are taken from `rest`.
    fn rewrite(self, name: &str, rest: &mut VecDeque<OsString>) -> Vec<OsString> {
        let find = |name: &str| {
            let is_it = |(spellings, ..): &&ToolOption| spellings.split(' ').any(|own| own.eq_ignore_ascii_case(name));
            self.options.iter().chain(options::COMMON).find(is_it).copied()
        };
        let negated = || find(name.strip_prefix("no")?).filter(|(_, takes, _)| matches!(takes, Takes::Switch));
        let bare = name.trim_start_matches('_');
        let Some(((_, takes, effect), is_negated)) =
            find(bare).map(|it| (it, false)).or_else(|| Some((negated()?, true)))
        else {
            wrong_usage(format!("{} has no option -{name}", self.name));
        };
        let refuse = |reason: &str| -> ! { wrong_usage(format!("-{name} cannot be honoured: {reason}")) };
        if let (Effect::Refused(reason), Takes::Word | Takes::Numbers(_)) = (effect, takes) {
            refuse(reason);
        }
        let Some(value) = takes.values(rest) else { wrong_usage(format!("-{name} needs a value")) };
        let text = value.to_string_lossy();
        let is_on =
            !matches!(takes, Takes::Switch) || text.parse::<f64>().is_ok_and(|number| number > 0.0) != is_negated;
        let words =
            |flags: &str| flags.split(' ').map(|flag| flag.replace("{}", &text.replace(' ', ",")).into()).collect();
        match effect {
            Effect::Becomes(flags) if is_on => words(flags),
            Effect::OffBecomes(flags) if !is_on => words(flags),
            Effect::WorldKey if !is_on => {
                vec![format!("--set=_{}=-1", if is_negated { &name[2..] } else { bare }).into()]
            }
            Effect::WorldKey => vec![format!("--set=_{bare}={text}").into()],
            Effect::Folder(flag) if Path::new(&value).is_dir() => vec![flag.into(), value],
            Effect::IgnoredUnless(other, reason) if !is_on || text.eq_ignore_ascii_case(other) => refuse(reason),
            Effect::Refused(reason) if is_on => refuse(reason),
            _ => Vec::new(),
        }
    }
}

impl Takes {
    /// Takes them from `rest`, and joins them with spaces; `None` if they are not there.
    fn values(self, rest: &mut VecDeque<OsString>) -> Option<OsString> {
        // Several numbers may come in one pair of quotes.
        let are_numbers = |word: &mut OsString| word.to_str().is_some_and(|text| text.split(' ').all(is_number));
        match self {
            Self::Word => rest.pop_front(),
            Self::Switch => Self::NumberOr("1").values(rest),
            Self::NumberOr(default) => rest.pop_front_if(are_numbers).or(Some(default.into())),
            Self::Numbers(most) => {
                let numbers: Vec<_> = std::iter::from_fn(|| rest.pop_front_if(are_numbers)).take(most).collect();
                (!numbers.is_empty()).then(|| numbers.join(" ".as_ref()))
            }
        }
    }
}
