//! The names in `target` and `order` items, which may be those of another set of files.

use circlet_dsl::Diagnostic;
use circlet_dsl::program::Named;

use super::{LoadError, Module, Rulebook};

pub fn check(book: &Rulebook, module: &Module) -> Result<(), LoadError> {
    let groups = || book.groups.iter().map(|group| &**group);
    let rules = || book.rules.iter().flat_map(|rule| [rule.family(), rule.name()]);
    let unknown = |kind: &str, Named { text, span }: &Named, known: Vec<&str>| {
        let mistake = Diagnostic::new(*span, format!("there is no {kind} `{text}`"));
        Err(module.mistake(mistake.help("`circlet targets` lists them").suggest(text, known)))
    };
    let mut ordered = module.tables.orders.iter().flat_map(|order| order.iter());
    if let Some(name) = ordered.find(|name| !book.groups.contains(&name.text)) {
        return unknown("group", name, groups().collect());
    }
    for target in module.tables.targets.iter() {
        let mut chosen = target.uses.iter().chain(target.without.iter());
        if let Some(name) =
            chosen.find(|name| !groups().chain(rules()).any(|known| known == name.text))
        {
            return unknown("group or rule", name, groups().chain(rules()).collect());
        }
        let Some(parent) = &target.extends else { continue };
        if book.target_named(&parent.text).is_none() {
            return unknown(
                "target",
                parent,
                book.targets().map(|known| &*known.name.text).collect(),
            );
        }
        let parent_of = |name: &&Named| book.target_named(&name.text)?.1.extends.as_ref();
        if std::iter::successors(Some(parent), parent_of).nth(book.targets.len()).is_some() {
            let message = format!("`{}` extends itself", target.name.text);
            return Err(module
                .mistake(Diagnostic::new(parent.span, message).help("give it a name of its own")));
        }
    }
    Ok(())
}
