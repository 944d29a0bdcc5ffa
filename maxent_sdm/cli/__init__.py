"""Parse, call one command, print. The only place with click."""
