"""The graph: `panel` follows the state, `view` takes mouse and keys, `painting` draws."""
