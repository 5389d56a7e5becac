// Random numbers. `--random` says where they come from.

/// Numbers from 0 to below 1, or standard normal ones. Draws that one rule makes differ by `name`.
#[primitive]
#[stands_in]
op core.random(kind: "uniform" | "normal", like: type, name: int = 0) {
    where like.dtype == f32 else "it draws f32"
    => like
}

/// Such numbers, as a hash of their positions, of `counter` and of `stream`.
op core.seeded(kind: "uniform" | "normal", like: type, counter: tensor, stream: int)
