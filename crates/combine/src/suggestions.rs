//! Guesses which name was meant by one that is unknown.

/// The one of `known` that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let allowed = (name.chars().count() / 3).clamp(1, 4);
    let near = known
        .into_iter()
        .filter(|known| known.len().abs_diff(name.len()) <= 4 * allowed && name.len() < 1000);
    let scored = near.map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known));
    let (distance, known) = scored.min_by_key(|&(distance, _)| distance)?;
    (distance <= allowed && distance < name.chars().count()).then_some(known)
}

/// The end of a message about an unknown `name`: a near one, or else the first few there are.
pub fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    if let Some(near) = nearest(name, known.clone()) {
        return format!("; did you mean `{near}`?");
    }
    let listed: Vec<String> = known.clone().take(6).map(|known| format!("`{known}`")).collect();
    format!("; there are {}{}", listed.join(", "), if known.count() > 6 { " and more" } else { "" })
}
