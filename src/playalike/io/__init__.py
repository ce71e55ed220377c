"""Logs in and out. `reading` and `writing` are the entry points.

`sources` gets bytes, `readers` parse them into sheets, `normalize` makes those one table, and `checks` finds
what looks wrong in it. `loading` picks each file's reader, and `streaming` does it all a part at a time.
"""
