"""The main value function (§4), and the predictions that a designer asks for (§1.4)."""
