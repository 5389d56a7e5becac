//! Lets go of the pages of a mapped JSON as they are read, so that it is never whole in memory.

use std::cell::RefCell;
use std::rc::Rc;
use std::str::Utf8Error;

use circlet_engine::Bytes;

/// Pages are released about this many bytes at a time.
const STEP: usize = 1 << 20;

pub type Release = Rc<dyn Fn(&[u8])>;

/// One reading of a text from its start to its end. Dropping it releases all of the text.
pub struct Pass {
    text: Bytes,
    release: Release,
    released: usize,
}

thread_local! {
    /// Derived deserializers take no context, so this is how the ones within them find the pass.
    static PARSING: RefCell<Option<Pass>> = const { RefCell::new(None) };
}

impl Pass {
    pub fn new(text: &Bytes, release: &Release) -> Pass {
        Pass { text: text.clone(), release: release.clone(), released: 0 }
    }

    /// Stays a step behind, since reading one page again brings its neighbours back too.
    pub fn reach(&mut self, offset: usize) {
        if offset >= self.released + 2 * STEP {
            (self.release)(&self.text[self.released..offset - STEP]);
            self.released = offset - STEP;
        }
    }

    /// Runs `parse`, which tells how far it has come with [`parsed_up_to`].
    pub fn follow<T>(self, parse: impl FnOnce() -> T) -> T {
        PARSING.set(Some(self));
        let parsed = parse();
        PARSING.set(None);
        parsed
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        (self.release)(&self.text);
    }
}

/// Does nothing unless `part` is borrowed from the text that is being parsed.
pub fn parsed_up_to(part: &str) {
    PARSING.with_borrow_mut(|pass| {
        if let Some(pass) = pass
            && pass.text.as_ptr_range().contains(&part.as_ptr())
        {
            pass.reach(part.as_ptr().addr() - pass.text.as_ptr().addr());
        }
    });
}

/// As [`str::from_utf8`], but a step at a time.
pub fn as_utf8<'a>(text: &'a Bytes, release: &Release) -> Result<&'a str, Utf8Error> {
    let (mut pass, mut checked) = (Pass::new(text, release), 0);
    while checked < text.len() {
        let step = &text[checked..text.len().min(checked + STEP)];
        checked += match str::from_utf8(step).map_err(|error| error.valid_up_to()) {
            Ok(_) => step.len(),
            // The error should count from the start of the text.
            Err(0) => return str::from_utf8(text),
            // The step may end within a character.
            Err(valid) => valid,
        };
        pass.reach(checked);
    }
    // SAFETY: the text is made of parts that were each found to be UTF-8.
    Ok(unsafe { str::from_utf8_unchecked(text) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf8_is_judged_alike_wherever_a_step_ends() {
        let release: Release = Rc::new(|_| {});
        let ends: [&[u8]; 4] = ["𝄞 and on".as_bytes(), b"\xf0\x9d\x84", b"\xf0\x9d on", b"\xff"];
        for end in ends {
            for start in STEP - 4..=STEP {
                let text = Bytes::from([&vec![b' '; start], end].concat());
                assert!(as_utf8(&text, &release) == str::from_utf8(&text), "{end:?} at {start}");
            }
        }
    }
}
