"""Passphrases come from the environment or a prompt, never from an argument that other users could see."""

import os

import click

from biokeep.gallery.values import MIN_PASSPHRASE


def existing(variable: str, question: str) -> str:
    return os.environ.get(variable) or str(click.prompt(question, hide_input=True, err=True))


def new(variable: str | None, question: str) -> str:
    passphrase = variable and os.environ.get(variable)
    passphrase = passphrase or str(
        click.prompt(question, hide_input=True, confirmation_prompt=True, err=True)
    )
    if len(passphrase) < MIN_PASSPHRASE:
        raise click.ClickException(f"a passphrase needs at least {MIN_PASSPHRASE} characters")
    return passphrase
