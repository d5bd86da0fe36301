-- | Derivatives of functions, in forward mode (`jvp`) and reverse mode (`vjp`).

import "soacs"

-- | `f x`, and how it changes when `x` changes by `tangent`.
def jvp2 'a 'b (f: a -> b) (x: a) (tangent: a) : (b, b) = intrinsics.jvp2 f x tangent

-- | `f x`, and the adjoint of `x` when that of the result is `adjoint`.
def vjp2 'a 'b (f: a -> b) (x: a) (adjoint: b) : (b, a) = intrinsics.vjp2 f x adjoint

-- | The Jacobian of `f` at `x`, times a vector.
def jvp 'a 'b (f: a -> b) (x: a) (tangent: a) : b = (jvp2 f x tangent).1

-- | A vector, times the Jacobian of `f` at `x`.
def vjp 'a 'b (f: a -> b) (x: a) (adjoint: b) : a = (vjp2 f x adjoint).1

-- | `jvp` for each of several tangents.
def jmp 'a 'b [n] (f: a -> b) (x: a) (tangents: [n]a) : [n]b = map (jvp f x) tangents

-- | `vjp` for each of several adjoints.
def mjp 'a 'b [n] (f: a -> b) (x: a) (adjoints: [n]b) : [n]a = map (vjp f x) adjoints

-- | `f x` together with `jmp`.
def jmp2 'a 'b [n] (f: a -> b) (x: a) (tangents: [n]a) : (b, [n]b) = (f x, jmp f x tangents)

-- | `f x` together with `mjp`.
def mjp2 'a 'b [n] (f: a -> b) (x: a) (adjoints: [n]b) : (b, [n]a) = (f x, mjp f x adjoints)

-- | `f x`, whose reverse derivative is `back`: it takes the result and the result's adjoint, and
-- gives the adjoint of `x`. The free variables of `f` get none.
def with_vjp 'a 'b (f: a -> b) (back: b -> b -> a) (x: a) : b = intrinsics.with_vjp f back x

-- | As `with_vjp`, where `f` also gives a tape, and `back` takes the tape and the adjoint.
def with_vjp_tape 'a 'b 'c (f: a -> (c, b)) (back: (c, b) -> a) (x: a) : b =
  -- The tape stays outside the rule, so that it has a derivative when `back` is differentiated.
  let (tape, y) = f x
  let tape = intrinsics.copy tape
  in with_vjp (\_ -> y) (\_ adjoint -> back (tape, adjoint)) x
