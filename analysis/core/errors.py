"""The two ways in which work ends early."""


class InputError(Exception):
    """Something the user can put right. The message names the cause in their words."""


class Cancelled(Exception):
    """The user stopped the job."""
