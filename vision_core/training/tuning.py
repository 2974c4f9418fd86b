"""Numbers that training and the scripts that reproduce it both go by."""

FIT_PICTURES = 512  # that a whitening or standardising layer is set from
MUON_MOMENTUM = 0.6
# Beside Muon, Adam trains the rest at these shares of Muon's rate.
NORM_BIAS_SHARE = 0.3
DENSE_SHARE = 0.02
BETAS_BESIDE_MUON = (0.8, 0.95)
