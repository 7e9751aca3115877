"""The REST interface: parse, call one use case, render."""
