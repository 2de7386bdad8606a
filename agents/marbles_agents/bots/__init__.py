"""`cmd:COMMAND`: a program in any language as an agent."""
