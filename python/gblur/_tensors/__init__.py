"""What PyTorch needs beyond another kind of image. Only a call with a tensor imports it."""
