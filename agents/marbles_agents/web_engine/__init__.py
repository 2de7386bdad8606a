"""A master and the engine for JavaScript.

`machine` is what runs in WebAssembly, `marbles.js` copies requests in and answers out, and `files` writes both out.
"""
