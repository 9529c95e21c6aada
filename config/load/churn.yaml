# collizone load --local 2 --scenario config/load/churn.yaml
# On every tick one body in twenty is removed, and a new one appears elsewhere.
name: churn
clients: 8
bodies: 5000
lifetime: 20
