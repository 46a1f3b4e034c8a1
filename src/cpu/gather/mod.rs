//! The mean of linear reads at computed positions: whole vectors at a time where neighbours read side by side,
//! else a pixel at a time.

pub mod scatter;
pub mod zoom;
