import torch


def pair(start=1.0):
	return [torch.tensor([start, -2.5]), torch.tensor([[0.75], [start + 3]])]



def run():
	try:
		return torch.foreach.norm(pair(),	ord=1)
	except KeyError :
		return None
