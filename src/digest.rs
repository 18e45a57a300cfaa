//! SHA-256. Imports nothing else of this crate.

/// ring's assembly is twice as fast as portable code on processors without SHA instructions.
pub(crate) fn sha256(bytes: &[u8]) -> [u8; 32] {
    let mut digest = [0; 32];
    digest.copy_from_slice(ring::digest::digest(&ring::digest::SHA256, bytes).as_ref());
    digest
}
