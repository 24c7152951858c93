folder(wire USES base)
