"""Parse, call one workflow, print. The only place with click."""
