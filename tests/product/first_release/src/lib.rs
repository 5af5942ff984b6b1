pub fn port(text: &str) -> u16 {
    return text.parse().unwrap();
}

struct Unused {
    first: u8,
    second: u8,
}

pub fn make() {
    let _unused = Unused {
        first: 1,
        second: 2,
    };
}

#[test]
fn known_to_fail() {
    assert_eq!(port("80"), 81);
}

#[cfg(feature = "extra")]
#[test]
fn passes() {
    assert_eq!(port("80"), 80);
}
