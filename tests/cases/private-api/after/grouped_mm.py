import torch
import torch.nn.functional as F


def run():
    a, b = torch.randn(16, 8).bfloat16(), torch.randn(2, 8, 8).bfloat16()
    ends = torch.tensor([8, 16], dtype=torch.int32)
    return (
        F.grouped_mm(a, b, offs=ends),
        F.grouped_mm(a, b, offs=ends, out_dtype=torch.bfloat16),
        F.relu(a),
    )
