//! A cursor over a tag's arguments.

use std::vec::IntoIter;

use proc_macro::{Delimiter, Span, TokenStream, TokenTree};

use crate::literal;

pub(crate) struct Fault {
    pub(crate) message: String,
    pub(crate) span: Span,
}

pub(crate) struct Arguments {
    tokens: IntoIter<TokenTree>,
    /// Of the token last taken, which is the one that a fault is about.
    span: Span,
}

impl Arguments {
    pub(crate) fn new(stream: TokenStream) -> Self {
        Self {
            tokens: flatten(stream).into_iter(),
            span: Span::call_site(),
        }
    }

    pub(crate) fn fault(&self, message: impl Into<String>) -> Fault {
        Fault {
            message: message.into(),
            span: self.span,
        }
    }

    pub(crate) fn name(&mut self) -> Result<String, Fault> {
        match self.take() {
            Some(TokenTree::Ident(name)) => Ok(name.to_string()),
            _ => Err(self.fault("expected `key = value`")),
        }
    }

    /// The key after the next comma, or `None` at the end, where a comma is allowed.
    pub(crate) fn next_key(&mut self) -> Result<Option<String>, Fault> {
        match self.take() {
            None => Ok(None),
            Some(TokenTree::Punct(mark)) if mark == ',' => match self.tokens.len() {
                0 => Ok(None),
                _ => self.name().map(Some),
            },
            Some(_) => Err(self.fault("unexpected trailing tokens")),
        }
    }

    pub(crate) fn equals(&mut self) -> Result<&mut Self, Fault> {
        match self.take() {
            Some(TokenTree::Punct(mark)) if mark == '=' => Ok(self),
            _ => Err(self.fault("expected `=`")),
        }
    }

    pub(crate) fn string(&mut self) -> Result<String, Fault> {
        self.literal(literal::string, "expected a string literal")
    }

    pub(crate) fn integer(&mut self) -> Result<u32, Fault> {
        self.literal(literal::integer, "expected an integer below 2^32")
    }

    fn literal<T>(&mut self, read: fn(&str) -> Option<T>, otherwise: &str) -> Result<T, Fault> {
        let value = match self.take() {
            Some(TokenTree::Literal(token)) => read(&token.to_string()),
            _ => None,
        };
        value.ok_or_else(|| self.fault(otherwise))
    }

    fn take(&mut self) -> Option<TokenTree> {
        let token = self.tokens.next()?;
        self.span = token.span();
        Some(token)
    }
}

/// What `macro_rules!` passes on as `$uri` arrives inside an invisible group.
fn flatten(stream: TokenStream) -> Vec<TokenTree> {
    stream
        .into_iter()
        .flat_map(|token| match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                flatten(group.stream())
            }
            other => vec![other],
        })
        .collect()
}
