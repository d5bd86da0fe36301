//! Structs and enums as elements.

use fastrand::Rng;
use kenaz::{Choice, Element, Lift, Vector};

use crate::support::{equal, holds};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Pair<T>(T, T);

#[derive(Clone, Copy, Debug, PartialEq, Element)]
enum Token {
    End,
    Number(i16),
    Span { ends: Pair<u8>, label: Option<bool> },
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Item {
    token: Token,
    weight: half::f16,
}

fn item(random: &mut Rng) -> Item {
    let span =
        Token::Span { ends: Pair(random.u8(..), 9), label: random.bool().then(|| random.bool()) };
    let token = [Token::End, Token::Number(random.i16(-99..0)), span][random.usize(..3)];
    Item { token, weight: random.u8(..).into() }
}

fn next(token: Token) -> Token {
    match token {
        Token::End => Token::Number(-1),
        Token::Number(n) => Token::Span { ends: Pair(n as u8, 0), label: None },
        Token::Span { label: Some(true), .. } => Token::End,
        span => span,
    }
}

fn next_token(token: Choice<Token>) -> Choice<Token> {
    token.cases(|variant| match variant {
        TokenExpr::End => Token::Number(-1).lift(),
        TokenExpr::Number(n) => {
            TokenExpr::Span { ends: PairExpr(n.cast(), 0.lift()), label: None::<bool>.lift() }
                .lift()
        }
        TokenExpr::Span { label, .. } => label.unwrap_or(false).select(Token::End, token),
    })
}

#[test]
fn structs_and_enums() {
    holds!(equal, |r, (_, w)| ((0..w.min(99)).map(|_| item(r)).collect::<Vec<_>>(), item(r)),
    |items: Vector<Item>, one: ItemExpr| {
        items.reverse() => items.iter().rev().copied().collect::<Vec<_>>(),
        items.map(|it| ItemExpr { token: next_token(it.token), weight: it.weight + one.weight })
            => items.iter().map(|it| Item { token: next(it.token), weight: it.weight + one.weight }).collect::<Vec<_>>(),
        items.scan(|a, b| a.weight.ge(b.weight).select(a, b)).inclusive_from(one)
            => items.iter().scan(one, |best, &it| {
                *best = if best.weight >= it.weight { *best } else { it };
                Some(*best)
            }).collect::<Vec<_>>(),
        items.map(|it| items.get(it.weight.cast::<i64>()).is_some())
            => items.iter().map(|it| (it.weight.to_f32() as usize) < items.len()).collect::<Vec<_>>(),
    });
}
