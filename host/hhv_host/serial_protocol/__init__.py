"""The host's side of hhvkit's own serial protocol."""
