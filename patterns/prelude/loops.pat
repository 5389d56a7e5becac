// Loops. A rule builds a body in place, from the loop's state. Whatever is computed from that state becomes
// the graphs of a WHILE, and the rest is computed once, before it.

/// One value of a loop's state, as it is in each round. Loops that one rule builds differ by `name`.
#[primitive]
#[no_fold]
#[stands_in]
op core.carried(first: tensor, name: int, place: int) { => first.type }

/// The state once `condition` no longer holds. Each round puts `next` in the place of `state`.
#[primitive]
#[no_fold]
op core.while_loop(state: tensor[], condition: tensor, next: tensor[]) -> tensor[] {
    where condition.dtype == bool and condition.rank == 0 else "the condition must be one bool"
    where len(state) == len(next) and all([maybe(a.type == b.type) for [a, b] in zip(state, next)])
        else "each value of the state needs a next one of its type"
    => [value.type for value in state]
}

/// A loop of `count` rounds, which `step` numbers and `loop_state` has made with `state`. It gives the last
/// state, and then each of `rows` from all rounds, along a new first axis.
op core.scan(name: int, count: int, step: tensor, state: tensor[], next: tensor[], rows: tensor[],
    results: type[]) -> tensor[]

/// The state of a new loop, with these first values.
def loop_state(firsts: tensor[], name: int = 0) = [core.carried(firsts[i], name, i) for i in range(len(firsts))]
