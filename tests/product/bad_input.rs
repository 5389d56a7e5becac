//! Damaged files give exit 1 and the cause. The readers' own tests hold many more.

use crate::{Scratch, assert_holds, recorded_call};

#[test]
fn what_stands_in_for_a_file_is_named() {
    let scratch = Scratch::new();
    scratch.ok("convert convnet.pt2 -o good.circle");
    let commands = [
        ("pt2", "convert FILE -o out.circle"),
        ("circle", "show FILE"),
        ("circle", "verify FILE"),
        ("circle", "run FILE convnet.npz -o out.npz"),
        ("npz", "run good.circle FILE -o out.npz"),
        ("pat", "convert convnet.pt2 -o out.circle --rules FILE"),
    ];
    for (kind, command) in commands {
        let error = |file: &str| scratch.error(&command.replace("FILE", file));
        let holding = |contents: &str| {
            scratch.write(&format!("bad.{kind}"), contents);
            error(&format!("bad.{kind}"))
        };
        assert_holds(&holding("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
        assert_holds(&holding("\n<!DOCTYPE html><html>"), "web page");
        assert_holds(&error("absent"), "absent: ");
        if kind != "pat" {
            assert_holds(&holding(""), "an empty file");
            assert_holds(&error("."), "this is a folder");
        }
        if cfg!(unix) {
            assert_holds(&error("/dev/zero"), if kind == "pat" { "1 MiB" } else { "a device" });
        }
    }
    let whole = scratch.read("convnet.pt2");
    scratch.write("cut.pt2", &whole[..whole.len() / 2]);
    assert_holds(&scratch.error("convert cut.pt2 -o out.circle"), "damaged: it is cut short");
    assert_holds(&scratch.error("convert absent.pt2 -o out.circle"), "absent.pt2: No such file");
    assert!(!scratch.path("out.circle").exists());
}

#[test]
fn settings_cannot_expand() {
    let scratch = Scratch::new();
    let levels = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    scratch.write("bomb.yaml", format!("a0: &a0 1\n{}", levels.collect::<String>()));
    let error = scratch.error("convert convnet.pt2 -o out.circle -c bomb.yaml");
    assert_holds(&error, "expected lines of `key: value`");
    assert_holds(&scratch.error("convert convnet.pt2 -o bomb.yaml -c bomb.yaml"), "is an input");
}

#[test]
fn damaged_circle_and_npz_files_are_refused() {
    let scratch = Scratch::new();
    scratch.ok("convert convnet.pt2 -o good.circle");
    recorded_call("convnet")[0].save(scratch.path("good.npz")).unwrap();
    let (circle, npz) = (scratch.read("good.circle"), scratch.read("good.npz"));

    scratch
        .write("bad.circle", &circle[..circle.len() - 100])
        .write("bad.npz", &npz[..npz.len() / 2]);
    assert_holds(&scratch.error("run bad.circle good.npz -o out.npz"), "not a valid Circle file");
    assert_holds(&scratch.error("run good.circle bad.npz -o out.npz"), "numpy.savez");
    assert_holds(&scratch.error("run convnet.pt2 good.npz -o out.npz"), "convert it first");
}

#[test]
fn bad_rules_are_refused() {
    let scratch = Scratch::new();
    let with_rules = |contents: &[u8]| {
        scratch
            .write("bad.pat", contents)
            .error("convert convnet.pt2 -o out.circle --rules bad.pat")
    };
    assert_holds(&with_rules(&scratch.read("convnet.pt2")), "not UTF-8");
    assert_holds(
        &with_rules(b"stage aten\nrule r { aten.relu(x) => aten.abss(x) example f32[2] }"),
        "bad.pat:2:26",
    );

    let runaway = |stage: &str, result: &str| {
        with_rules(
            format!("stage {stage} rule r {{ aten.relu(x) => {result} example f32[2] }}")
                .as_bytes(),
        )
    };
    assert_holds(
        &runaway("aten", "aten.cat([x for _ in range(100000) for _ in range(100000)])"),
        "without bound",
    );
    assert_holds(&runaway("aten", "aten.cat([x for _ in range(1000000000000)])"), "without bound");
    let calls = (1..40).map(|n| format!("def f{n}(x: tensor) = f{0}(f{0}(x))\n", n - 1));
    let rule = "stage aten rule r { aten.relu(x) => f39(x) example f32[2] }";
    let doubling = format!("def f0(x: tensor) = x\n{}{rule}", calls.collect::<String>());
    assert_holds(&with_rules(doubling.as_bytes()), "without bound");
    let idle = "fold y = x for _ in range(999999) then fold z = y for _ in range(999999) then z";
    assert_holds(&runaway("lower", idle), "the rule `r` fails here");
    let constants =
        "fold y = x for n in range(99999) then y + aten.sum(constant(n, f32[16000]) * 2)";
    assert_holds(&runaway("lower", constants), "the rule `r` fails here");
    let spreading = "aten.relu(fold y = x for _ in range(2000) then aten.tanh(y))";
    assert_holds(&runaway("aten", spreading), "feeding each other: `r`\n");
    assert_holds(&runaway("aten", "aten.relu(aten.neg(x))"), "never ends");
    assert_holds(&runaway("lower", "aten.relu(aten.neg(x))"), "never ends");
}
