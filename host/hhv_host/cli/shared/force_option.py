import click

force_option = click.option(
    "--force", is_flag=True, help="Replace a file that is read-only, edited, or not this command's kind."
)
