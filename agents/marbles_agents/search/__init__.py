"""Looking ahead: a race among whole turns, by rollouts in determinizations of what a seat has not seen.

`core.search` is the one search. `race` decides where its work goes, `dealing` determinizes, and `reading` gives the
belief. `turns` and `rollouts` serve a network that runs in kernels, and `playouts` any other agent.
"""
