from mypkg import layers, optim
