//! The grammar of each tag. A good one gives its line of documentation.

use crate::arguments::{Arguments, Fault};
use crate::uri;

const VERBS: [&str; 5] = ["implements", "verifies", "documents", "deviates", "informs"];
const CELL_KEYS: [&str; 4] = ["seam", "variant", "replaces", "flag"];

pub(crate) fn spec(mut arguments: Arguments) -> Result<String, Fault> {
    let verb = arguments.name()?;
    if !VERBS.contains(&verb.as_str()) {
        let verbs = VERBS.join(", ");
        return Err(arguments.fault(format!(
            "unknown specmark verb `{verb}`; expected one of {verbs}"
        )));
    }
    edge(&verb, arguments.equals()?, true)
}

/// A tag whose name implies its verb.
pub(crate) fn bare(verb: &str, mut arguments: Arguments) -> Result<String, Fault> {
    edge(verb, &mut arguments, false)
}

pub(crate) fn cell(mut arguments: Arguments) -> Result<String, Fault> {
    let mut values = [None, None, None, None];
    let mut next = Some(arguments.name()?);
    while let Some(key) = next {
        let mut slots = CELL_KEYS.iter().zip(&mut values);
        let Some((_, slot)) = slots.find(|(known, _)| **known == key) else {
            let keys = CELL_KEYS.join(", ");
            return Err(
                arguments.fault(format!("unknown cell key `{key}`; expected one of {keys}"))
            );
        };
        fill(slot, &key, &mut arguments, words)?;
        next = arguments.next_key()?;
    }
    if !matches!(values, [Some(_), Some(_), ..]) {
        return Err(arguments.fault("a cell needs both `seam` and `variant`"));
    }
    let parts: Vec<_> = CELL_KEYS
        .iter()
        .zip(values)
        .filter_map(|(key, value)| Some(format!("{key} `{}`", value?)))
        .collect();
    Ok(format!("Cell: {}", parts.join(", ")))
}

fn edge(verb: &str, arguments: &mut Arguments, takes_reason: bool) -> Result<String, Fault> {
    let (uri, in_uri) = uri::parse(&arguments.string()?).map_err(|why| arguments.fault(why))?;
    let (mut in_key, mut reason) = (None, None);
    while let Some(key) = arguments.next_key()? {
        match (key.as_str(), takes_reason) {
            ("r", _) => fill(&mut in_key, &key, arguments, revision)?,
            ("reason", true) => fill(&mut reason, &key, arguments, words)?,
            (_, true) => {
                return Err(arguments.fault(format!(
                    "unknown specmark key `{key}`; expected `r` or `reason`"
                )))
            }
            (_, false) => {
                return Err(
                    arguments.fault(format!("unknown key `{key}`; only `r` is accepted here"))
                )
            }
        }
    }
    let deviation = match (verb == "deviates", reason) {
        (true, Some(reason)) => format!(" — deviation: {reason}"),
        (true, None) => return Err(arguments.fault("`deviates` requires `reason = \"…\"`")),
        (false, Some(_)) => {
            return Err(arguments.fault("`reason` is only meaningful on `deviates`"))
        }
        (false, None) => String::new(),
    };
    let pin = match (in_uri, in_key) {
        (Some(one), Some(other)) if one != other => return Err(arguments.fault(format!(
            "revision pinned twice and differing: URI says `~r{one}`, attribute says `r = {other}`"
        ))),
        (Some(number), _) | (_, Some(number)) => format!(" (r{number})"),
        (None, None) => String::new(),
    };
    Ok(format!("Spec: {verb} {uri}{pin}{deviation}"))
}

fn fill<T>(
    slot: &mut Option<T>,
    key: &str,
    arguments: &mut Arguments,
    read: fn(&str, &mut Arguments) -> Result<T, Fault>,
) -> Result<(), Fault> {
    if slot.is_some() {
        return Err(arguments.fault(format!("duplicate `{key}` key")));
    }
    *slot = Some(read(key, arguments.equals()?)?);
    Ok(())
}

fn revision(key: &str, arguments: &mut Arguments) -> Result<u32, Fault> {
    match arguments.integer()? {
        0 => Err(arguments.fault(format!("revisions start at r1; `{key} = 0` is invalid"))),
        number => Ok(number),
    }
}

fn words(key: &str, arguments: &mut Arguments) -> Result<String, Fault> {
    let text = arguments.string()?;
    if text.trim().is_empty() {
        return Err(arguments.fault(format!("`{key}` must not be empty")));
    }
    Ok(text)
}
