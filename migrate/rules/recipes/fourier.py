"""The Fourier transforms from before torch had complex tensors.

They took and gave a complex number as a pair of reals, in a last dimension of size 2.
`torch.complex` takes any such tensor, where `view_as_complex` needs an even storage offset.
"""

import torch

# A recipe (`@replaces`) takes the old parameters, and returns the code to write for a call.
# A witness is old code whose result is recorded on the torch that it names. Fixed, it must agree.
from .vocabulary import assume, is_literal, is_repeatable, replaces, witness


@replaces("torch.rfft", method=True, contiguous=True, since="1.8")
def rfft(input, signal_ndim, normalized=False, onesided=True):
    """use torch.fft.rfftn on the last dimensions, and torch.view_as_real on its result"""
    assume("the result may be a view, to which autograd can forbid writing")
    norm = "ortho" if normalized else None
    if is_literal(signal_ndim) and signal_ndim == 1:
        transform = torch.fft.rfft if onesided else torch.fft.fft
        return torch.view_as_real(transform(input, norm=norm))
    if is_literal(signal_ndim) and signal_ndim == 2:
        transform = torch.fft.rfft2 if onesided else torch.fft.fft2
        return torch.view_as_real(transform(input, norm=norm))
    transform = torch.fft.rfftn if onesided else torch.fft.fftn
    return torch.view_as_real(transform(input, dim=tuple(range(-signal_ndim, 0)), norm=norm))


@witness("1.7")
def rfft_leaves_the_batch_alone():
    x = torch.arange(24.0).sin().reshape(2, 2, 2, 3)
    chosen = [torch.rfft(x, count, onesided=half) for count in (1, 3) for half in (True, False)]
    return torch.rfft(x, 1, True), x.rfft(2, onesided=False), torch.rfft(x, 3), chosen


@replaces("torch.irfft", method=True, contiguous=True, since="1.8")
def irfft(input, signal_ndim, normalized=False, onesided=True, signal_sizes=None):
    """use torch.complex and torch.fft.irfftn, and give it the signal's sizes"""
    assume("the input is the spectrum of a real signal")
    norm = "ortho" if normalized else None
    spectrum = torch.complex(*input.unbind(-1))
    is_a_line = is_literal(signal_ndim) and signal_ndim == 1
    is_whole = is_literal(onesided) and not onesided
    if is_whole and not is_repeatable(input):  # then its shape cannot be asked for
        dimensions = tuple(range(-signal_ndim, 0))
        return torch.fft.ifftn(spectrum, dim=dimensions, norm=norm).real.contiguous()
    if not is_literal(signal_sizes):
        assume("signal_sizes is never empty")
    if not is_literal(signal_sizes) or signal_sizes:
        return torch.fft.irfftn(spectrum, s=signal_sizes, norm=norm)
    # With no sizes, the old function took the length to be odd, where the new one takes it as even.
    length = 2 * input.shape[-2] - 1 if onesided else input.shape[-2]
    if is_a_line:
        return torch.fft.irfft(spectrum, n=length, norm=norm)
    if is_whole:
        return torch.fft.irfftn(spectrum, s=input.shape[-signal_ndim - 1 : -1], norm=norm)
    return torch.fft.irfftn(spectrum, s=(*input.shape[-signal_ndim - 1 : -2], length), norm=norm)


@witness("1.7")
def irfft_takes_the_length_to_be_odd():
    x = torch.arange(24.0).sin().reshape(2, 3, 4)
    line = torch.rfft(x, 1)
    half = torch.rfft(x[..., :3], 2)
    whole = torch.rfft(x, 2, onesided=False)
    return (
        torch.irfft(line, 1),
        torch.irfft(line, 1, signal_sizes=x.shape[-1:]),
        half.irfft(2, normalized=True),
        torch.irfft(whole, 2, onesided=False),
        torch.irfft(whole, 2, False, False, (3, 4)),
        torch.irfft([whole].pop(), 2, onesided=False),
    )


@replaces("torch.fft", method=True, contiguous=True, since="1.8")
def fft(input, signal_ndim, normalized=False):
    """it is now a module; use torch.complex, torch.fft.fftn and torch.view_as_real"""
    assume("the result may be a view, to which autograd can forbid writing")
    norm = "ortho" if normalized else None
    signal = torch.complex(*input.unbind(-1))
    if is_literal(signal_ndim) and signal_ndim == 1:
        return torch.view_as_real(torch.fft.fft(signal, norm=norm))
    if is_literal(signal_ndim) and signal_ndim == 2:
        return torch.view_as_real(torch.fft.fft2(signal, norm=norm))
    return torch.view_as_real(torch.fft.fftn(signal, dim=tuple(range(-signal_ndim, 0)), norm=norm))


@replaces("torch.ifft", method=True, contiguous=True, since="1.8")
def ifft(input, signal_ndim, normalized=False):
    """use torch.complex, torch.fft.ifftn and torch.view_as_real"""
    assume("the result may be a view, to which autograd can forbid writing")
    norm = "ortho" if normalized else None
    signal = torch.complex(*input.unbind(-1))
    if is_literal(signal_ndim) and signal_ndim == 1:
        return torch.view_as_real(torch.fft.ifft(signal, norm=norm))
    if is_literal(signal_ndim) and signal_ndim == 2:
        return torch.view_as_real(torch.fft.ifft2(signal, norm=norm))
    return torch.view_as_real(torch.fft.ifftn(signal, dim=tuple(range(-signal_ndim, 0)), norm=norm))


@witness("1.7")
def fft_takes_and_gives_pairs():
    z = torch.arange(24.0).sin().reshape(2, 2, 3, 2)
    forward = torch.fft(z, 1), z.fft(2, normalized=True), torch.fft(z, 3)
    return forward, torch.ifft(z, 1, True), z.ifft(2), torch.ifft(z.transpose(0, 1), 3)
