//! The messages of each pattern in each variant.

use skybridge_policy::{NoisePattern, NoiseVariant, Role, StaticKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// The sender's ephemeral or static key: for the KEM in PQNoise, and otherwise for DH.
    E,
    S,
    /// The sender's KEM keys in a hybrid.
    Eh,
    Sh,
    /// A DH between two keys, of which the initiator's is named first.
    Ee,
    Es,
    Se,
    Ss,
    /// An encapsulation to the receiver's ephemeral or static KEM key.
    Ekem,
    Skem,
}

impl Token {
    /// What any other token transmits is encrypted as soon as there is a key.
    pub fn is_never_encrypted(self) -> bool {
        matches!(self, Self::E | Self::Ekem)
    }
}

/// The initiator sends the first, and then the sides take turns.
pub type Messages = &'static [&'static [Token]];

pub fn messages(pattern: NoisePattern, variant: NoiseVariant) -> Messages {
    let [initiator, responder] =
        [Role::Initiator, Role::Responder].map(|it| pattern.static_key(it));
    variants(initiator, responder)[variant as usize]
}

/// Noise revision 34, PQNoise, and the hybrid in its authors' order of tokens.
#[rustfmt::skip]
fn variants(initiator: StaticKey, responder: StaticKey) -> [Messages; 3] {
    use StaticKey::{I, K, N, X};
    use Token::*;

    match (initiator, responder) {
        (N, N) => [
            &[&[E], &[E, Ee]],
            &[&[E], &[Ekem]],
            &[&[E, Eh], &[E, Ee, Ekem]],
        ],
        (N, K) => [
            &[&[E, Es], &[E, Ee]],
            &[&[Skem, E], &[Ekem]],
            &[&[E, Es, Skem, Eh], &[E, Ee, Ekem]],
        ],
        (N, X | I) => [
            &[&[E], &[E, Ee, S, Es]],
            &[&[E], &[Ekem, S], &[Skem]],
            &[&[E, Eh], &[E, Ee, Ekem, S, Es, Sh], &[Skem]],
        ],
        (K, N) => [
            &[&[E], &[E, Ee, Se]],
            &[&[E], &[Ekem, Skem]],
            &[&[E, Eh], &[E, Ee, Se, Ekem, Skem]],
        ],
        (K, K) => [
            &[&[E, Es, Ss], &[E, Ee, Se]],
            &[&[Skem, E], &[Ekem, Skem]],
            &[&[E, Skem, Eh, Es, Ss], &[E, Ee, Ekem, Se, Skem]],
        ],
        (K, X | I) => [
            &[&[E], &[E, Ee, Se, S, Es]],
            &[&[E], &[Ekem, Skem, S], &[Skem]],
            &[&[E, Eh], &[E, Ee, Ekem, Se, S, Es, Skem, Sh], &[Skem]],
        ],
        (X, N) => [
            &[&[E], &[E, Ee], &[S, Se]],
            &[&[E], &[Ekem], &[S], &[Skem]],
            &[&[E, Eh], &[E, Ee, Ekem], &[S, Se, Sh], &[Skem]],
        ],
        (X, K) => [
            &[&[E, Es], &[E, Ee], &[S, Se]],
            &[&[Skem, E], &[Ekem], &[S], &[Skem]],
            &[&[E, Es, Skem, Eh], &[E, Ee, Ekem], &[S, Se, Sh], &[Skem]],
        ],
        (X, X | I) => [
            &[&[E], &[E, Ee, S, Es], &[S, Se]],
            &[&[E], &[Ekem, S], &[Skem, S], &[Skem]],
            &[&[E, Eh], &[E, Ee, Ekem, S, Es, Sh], &[S, Se, Skem, Sh], &[Skem]],
        ],
        (I, N) => [
            &[&[E, S], &[E, Ee, Se]],
            &[&[E, S], &[Ekem, Skem]],
            &[&[E, Eh, S, Sh], &[E, Ee, Ekem, Se, Skem]],
        ],
        (I, K) => [
            &[&[E, Es, S, Ss], &[E, Ee, Se]],
            &[&[Skem, E, S], &[Ekem, Skem]],
            &[&[E, Es, Skem, Eh, S, Ss, Sh], &[E, Ee, Ekem, Se, Skem]],
        ],
        (I, X | I) => [
            &[&[E, S], &[E, Ee, Se, S, Es]],
            &[&[E, S], &[Ekem, Skem, S], &[Skem]],
            &[&[E, Eh, S, Sh], &[E, Ee, Ekem, Se, S, Es, Skem, Sh], &[Skem]],
        ],
    }
}
