"""One module a lesson, and the stage that they share."""
