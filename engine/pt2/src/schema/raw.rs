//! JSON that is left unparsed.

use std::fmt;

use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// The name by which [`RawValue`] asks the parser for a value's text.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

/// As `&RawValue`, which scans the text a second time. That took a fifth of a large import.
#[derive(Clone, Copy)]
pub struct Raw<'a>(pub &'a str);

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Raw<'a>, D::Error> {
        deserializer.deserialize_newtype_struct(RAW_VALUE, RawVisitor)
    }
}

struct RawVisitor;

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any valid JSON value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Raw<'de>, A::Error> {
        let entry = map.next_entry::<IgnoredAny, &str>()?;
        entry.map(|(_, json)| Raw(json)).ok_or_else(|| A::Error::invalid_length(0, &self))
    }

    /// The name is no public part of serde_json. A version that does not know it comes here.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, value: D) -> Result<Raw<'de>, D::Error> {
        <&RawValue>::deserialize(value).map(|json| Raw(json.get()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_the_same_whether_or_not_the_parser_knows_the_name() {
        let json = r#"{"a": [1, "\n"]}"#;
        for name in [RAW_VALUE, "another"] {
            let mut parser = serde_json::Deserializer::from_str(json);
            assert_eq!(parser.deserialize_newtype_struct(name, RawVisitor).unwrap().0, json);
        }
    }
}
