//! Generated expressions: text with typed holes.

use crate::types::Type;

/// In its texts, `$0` to `$9` stand for the children, and `@` for the number of the entry point,
/// which keeps top-level names apart. Variables are `v0`, `v1`, … in the order of their making.
///
/// Any expression of the right type may take a child's place: whatever else must hold, such as
/// an index being within bounds, is seen to by the text.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub ty: Type,
    pub text: String,
    /// Top-level declarations that the text needs.
    pub declarations: String,
    pub children: Vec<Node>,
    /// Variables with this number or a higher one are bound within the node.
    pub first_variable: usize,
}

impl Node {
    pub fn new(ty: &Type, text: impl Into<String>, children: impl Into<Vec<Node>>) -> Node {
        let (ty, text, children) = (ty.clone(), text.into(), children.into());
        Node { ty, text, declarations: String::new(), children, first_variable: usize::MAX }
    }

    pub fn leaf(ty: &Type, text: impl Into<String>) -> Node {
        Node::new(ty, text, [])
    }

    pub fn declaring(self, declarations: String) -> Node {
        Node { declarations, ..self }
    }

    /// The expression as an atom. Appends the declarations that it needs to `top_level`.
    pub fn render(&self, top_level: &mut String) -> String {
        let children: Vec<String> =
            self.children.iter().map(|child| child.render(top_level)).collect();
        let fill = |text: &str| {
            let holes = children.iter().enumerate();
            holes.fold(text.to_string(), |text, (hole, child)| {
                text.replace(&format!("${hole}"), child)
            })
        };
        if !self.declarations.is_empty() {
            *top_level += &format!("{}\n\n", fill(&self.declarations));
        }
        let text = fill(&self.text);
        let atomic = text.chars().all(is_name_part) || text == self.ty.zero();
        if atomic { text } else { format!("({text})") }
    }

    /// This node and all below it, parents first.
    pub fn descendants(&self) -> Vec<&Node> {
        std::iter::once(self).chain(self.children.iter().flat_map(Node::descendants)).collect()
    }

    /// The numbers of the variables that it mentions.
    pub fn variables(&self) -> Vec<usize> {
        let texts =
            self.descendants().into_iter().flat_map(|node| [&node.text, &node.declarations]);
        let words = texts.flat_map(|text| text.split(|letter| !is_name_part(letter)));
        words.filter_map(|word| word.strip_prefix('v')?.parse().ok()).collect()
    }
}

fn is_name_part(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}
