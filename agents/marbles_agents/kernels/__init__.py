"""Compiled code for agents. All of it starts from a decoded observation, in which the observer is seat 0."""
