//! The header's JSON, read with its order kept and its size bounded.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tenon_tensor::MAX_RANK;

use super::Metadata;
use crate::MAX_TENSORS;
use crate::error::quoted;

pub const METADATA_KEY: &str = "__metadata__";

#[derive(Default)]
pub struct Header {
    pub tensors: Vec<(String, Info)>,
    pub metadata: Metadata,
}

#[derive(Deserialize, Serialize)]
#[serde(expecting = "a tensor's dtype, shape and data_offsets")]
pub struct Info {
    pub dtype: String,
    #[serde(deserialize_with = "shape")]
    pub shape: Vec<usize>,
    /// Counted from the end of the header.
    pub data_offsets: (u64, u64),
}

impl Serialize for Header {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if !self.metadata.is_empty() {
            map.serialize_entry(METADATA_KEY, &Object(&self.metadata))?;
        }
        self.tensors.iter().try_for_each(|(name, info)| map.serialize_entry(name, info))?;
        map.end()
    }
}

/// Pairs that are an object in JSON.
struct Object<T>(T);

impl Serialize for Object<&Metadata> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de> Deserialize<'de> for Header {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Header {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of tensors")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some(name) = next_new_key(&mut map, &mut seen)? {
            if name == METADATA_KEY {
                let metadata: Option<Object<Metadata>> = map.next_value()?;
                self.metadata = metadata.map(|object| object.0).unwrap_or_default();
            } else {
                push(&mut self.tensors, (name, map.next_value()?), MAX_TENSORS, "tensors")?;
            }
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Object<Metadata> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<Metadata> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of strings")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some(key) = next_new_key(&mut map, &mut seen)? {
            push(&mut self.0, (key, map.next_value()?), MAX_TENSORS, "entries of metadata")?;
        }
        Ok(self)
    }
}

fn shape<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<usize>, D::Error> {
    struct Sizes;

    impl<'de> Visitor<'de> for Sizes {
        type Value = Vec<usize>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an array of sizes")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut sizes: A) -> Result<Vec<usize>, A::Error> {
            let mut shape = Vec::new();
            while let Some(size) = sizes.next_element()? {
                push(&mut shape, size, MAX_RANK, "axes")?;
            }
            Ok(shape)
        }
    }

    deserializer.deserialize_seq(Sizes)
}

/// Readers differ over which of two equal keys counts, so the file is refused.
fn next_new_key<'de, A: MapAccess<'de>>(
    map: &mut A,
    seen: &mut HashSet<String>,
) -> Result<Option<String>, A::Error> {
    match map.next_key::<String>()? {
        Some(key) if !seen.insert(key.clone()) => {
            Err(A::Error::custom(format!("the name {} is used twice", quoted(&key))))
        }
        key => Ok(key),
    }
}

fn push<T, E: Error>(items: &mut Vec<T>, item: T, limit: usize, what: &str) -> Result<(), E> {
    if items.len() == limit {
        return Err(E::custom(format!("more than the limit of {limit} {what}")));
    }
    items.push(item);
    Ok(())
}
