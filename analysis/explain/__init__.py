"""Why a model of any kind predicts what it does."""
