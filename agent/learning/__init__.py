"""§4: the one GVF learner, its traces and step sizes, and the actor. Features are only indices here."""
