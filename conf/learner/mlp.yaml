_target_: sklearn.neural_network.MLPClassifier
hidden_layer_sizes: [128]
max_iter: 200
learning_rate_init: 0.01 # at 0.001 it stalls on a sample of hard rows
