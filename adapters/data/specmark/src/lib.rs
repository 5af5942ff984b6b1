//! Tags that tie Rust items to the units of a specification.
//!
//! The macros check a tag's grammar and add one line to the item's documentation. They change no
//! code. Whether a URI names a real unit is for `rust-ai-native specmap --check` to say.

mod arguments;
mod literal;
mod tags;
mod uri;

use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};

use arguments::{Arguments, Fault};

/// `#[spec(VERB = "URI" [, r = N] [, reason = "text"])]` relates an item to a spec unit.
///
/// The verb is `implements`, `verifies`, `documents`, `deviates` or `informs`. `r` pins the
/// unit's revision. `deviates` needs a `reason`, and no other verb takes one.
#[proc_macro_attribute]
pub fn spec(arguments: TokenStream, item: TokenStream) -> TokenStream {
    documented(tags::spec(Arguments::new(arguments)), item)
}

/// `#[verifies("URI" [, r = N])]` marks a test as checking a spec unit.
#[proc_macro_attribute]
pub fn verifies(arguments: TokenStream, item: TokenStream) -> TokenStream {
    documented(tags::bare("verifies", Arguments::new(arguments)), item)
}

/// `#[cell(seam = "S", variant = "V" [, replaces = "R"] [, flag = "F"])]` marks a type as one
/// replaceable implementation of a seam.
#[proc_macro_attribute]
pub fn cell(arguments: TokenStream, item: TokenStream) -> TokenStream {
    documented(tags::cell(Arguments::new(arguments)), item)
}

/// `specmark::scope!("URI" [, r = N]);` says that the whole module implements a spec unit.
#[proc_macro]
pub fn scope(arguments: TokenStream) -> TokenStream {
    match tags::bare("implements", Arguments::new(arguments)) {
        Ok(_) => TokenStream::new(),
        Err(fault) => compile_error(&fault),
    }
}

/// The item is kept after a fault too, so that its uses raise no further errors.
fn documented(line: Result<String, Fault>, item: TokenStream) -> TokenStream {
    let mut tokens = match line {
        Ok(line) => doc_attribute(&line),
        Err(fault) => compile_error(&fault),
    };
    tokens.extend(item);
    tokens
}

fn doc_attribute(line: &str) -> TokenStream {
    let body = TokenStream::from_iter([
        TokenTree::from(Ident::new("doc", Span::call_site())),
        Punct::new('=', Spacing::Alone).into(),
        Literal::string(line).into(),
    ]);
    TokenStream::from_iter([
        TokenTree::from(Punct::new('#', Spacing::Alone)),
        Group::new(Delimiter::Bracket, body).into(),
    ])
}

fn compile_error(fault: &Fault) -> TokenStream {
    let message = TokenTree::from(Literal::string(&fault.message));
    let call = [
        TokenTree::from(Ident::new("compile_error", fault.span)),
        Punct::new('!', Spacing::Alone).into(),
        Group::new(Delimiter::Brace, message.into()).into(),
    ];
    call.into_iter()
        .map(|mut token| {
            token.set_span(fault.span);
            token
        })
        .collect()
}
