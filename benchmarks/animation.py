"""Make the README's animation: Play on lesson 2's panel."""

import gdutils as gd

if __name__ == "__main__":
    quadratic = gd.LeastSquares.polynomial(*gd.quadratic_data())
    gd.explore(quadratic, [1, 1, 1], [0.05, 5e-5, 5e-5], 1000).save("docs/panel.gif")
