"""A method with a further control, as the manual writes it."""


def momentum(gradient, theta, eta, beta=0.8):
    velocity = 0
    while True:
        velocity = beta * velocity - eta * gradient(theta)
        theta = theta + velocity
        yield theta
