//! `spec://PACKAGE/DOC#ID[~rN]`.

/// The URI without its revision pin, and the pin.
pub(crate) fn parse(uri: &str) -> Result<(String, Option<u32>), String> {
    let refused = |why: &str| format!("spec URI {why}: `{uri}`");
    let rest = uri
        .strip_prefix("spec://")
        .ok_or_else(|| format!("spec URI must start with `spec://`, got `{uri}`"))?;
    if rest.contains(char::is_whitespace) {
        return Err(refused("must not contain whitespace"));
    }
    let (path, fragment) = rest
        .split_once('#')
        .ok_or_else(|| refused("must carry a `#<anchor>` fragment"))?;
    if fragment.contains('#') {
        return Err(refused("has more than one `#`"));
    }
    let (package, document) = path
        .split_once('/')
        .ok_or_else(|| refused("path must be `<package>/<doc-path>`"))?;
    if package.is_empty() || document.is_empty() {
        return Err(refused("package and doc-path must be non-empty"));
    }
    let (anchor, pin) = match fragment.split_once('~') {
        Some((anchor, pin)) => (anchor, Some(revision(pin, uri)?)),
        None => (fragment, None),
    };
    if !is_id(anchor) {
        return Err(format!(
            "anchor must be an id `[A-Za-z][A-Za-z0-9_-]*`, got `#{anchor}` in `{uri}`"
        ));
    }
    Ok((format!("spec://{path}#{anchor}"), pin))
}

fn revision(pin: &str, uri: &str) -> Result<u32, String> {
    match pin.strip_prefix('r').map(str::parse) {
        None => Err(format!(
            "revision pin must be `~r<N>`, got `~{pin}` in `{uri}`"
        )),
        Some(Err(_)) => Err(format!(
            "revision pin must be an integer: `~{pin}` in `{uri}`"
        )),
        Some(Ok(0)) => Err(format!(
            "revisions start at r1; `~r0` is invalid in `{uri}`"
        )),
        Some(Ok(number)) => Ok(number),
    }
}

fn is_id(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
}
