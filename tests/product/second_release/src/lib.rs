//! A counter.

// @spec(implements = "spec://app/app#counting", r = 1)
pub struct Counter {
    first: u8,
}

impl Counter {
    pub fn parse(text: &str) -> u8 {
        text.parse().unwrap()
    }

    fn reset(&mut self) {
        self.first = 0;
    }

    fn restart(&mut self) {
        self.first = 1;
    }
}

#[cfg(feature = "extra")]
pub fn extra() -> Counter {
    Counter { first: 1 }
}

#[test]
// @verifies("spec://app/app#counting")
fn parses() {
    assert_eq!(Counter::parse("1"), 1);
}

#[test]
fn parses_zero() {
    assert_eq!(Counter::parse("0"), 0);
}

#[test]
fn is_known_to_fail() {
    assert_eq!(Counter::parse("2"), 3);
}
