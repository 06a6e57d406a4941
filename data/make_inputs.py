"""Writes flame.h5 and snapshot_*.hdf5 beside this script. They are toy models, not simulations."""

from pathlib import Path

import h5py
import numpy as np

FOLDER = Path(__file__).parent


def write_flame() -> None:
    """A wrinkled mixing layer that burns around the mixture fraction 0.3, on a grid stretched along y."""
    axes = {
        "x": np.linspace(0, 0.02, 17),
        "y": 0.005 * np.sinh(np.linspace(-2, 2, 65)) / np.sinh(2),
        "z": np.linspace(0, 0.02, 9),
    }
    z, y, x = np.meshgrid(axes["z"], axes["y"], axes["x"], indexing="ij")
    wave = 2 * np.pi / 0.02
    mixture = (1 + np.tanh((y - 0.0003 * np.sin(wave * x) * np.cos(wave * z)) / 0.002)) / 2
    temperature = 300 + 1900 * np.minimum(mixture / 0.3, (1 - mixture) / 0.7)
    heat_release = 1e9 * np.exp(-(((mixture - 0.3) / 0.15) ** 2)) * (1 + 0.5 * np.cos(wave * x))
    with h5py.File(FOLDER / "flame.h5", "w") as file:
        file.create_group("grid").update(axes)
        for name, values, units in [
            ("Z", mixture, "1"),
            ("rho", 353 / temperature, "kg m-3"),
            ("heat_release", heat_release, "W m-3"),
        ]:
            dataset = file.create_dataset(name, data=values, dtype="f4", compression="gzip", shuffle=True)
            dataset.attrs["units"] = units


def write_snapshot(number: int, scale_factor: float, count: int = 2000) -> None:
    """Gas in Gadget's layout and units: a diffuse phase, and a hot one that grows with time."""
    random = np.random.default_rng(number)
    is_hot = np.arange(count) < 0.4 * scale_factor * count
    overdensity = 10 ** np.where(is_hot, random.normal(2, 0.6, count), random.normal(0, 0.6, count))
    energy = np.where(is_hot, 4e4, 200 * overdensity**0.6) * 10 ** random.normal(0, 0.2, count)
    with h5py.File(FOLDER / f"snapshot_{number:03}.hdf5", "w") as file:
        file.create_group("Header").attrs.update(
            Time=scale_factor,
            Redshift=1 / scale_factor - 1,
            HubbleParam=0.7,
            NumFilesPerSnapshot=1,
            NumPart_ThisFile=[count, 0, 0, 0, 0, 0],
            NumPart_Total=[count, 0, 0, 0, 0, 0],
            MassTable=np.zeros(6),
        )
        gas = file.create_group("PartType0")
        gas["Density"] = (1.3e-9 * overdensity).astype("f4")
        gas["InternalEnergy"] = energy.astype("f4")
        gas["Masses"] = random.uniform(0.008, 0.012, count).astype("f4")


if __name__ == "__main__":
    write_flame()
    for number, scale_factor in enumerate([0.25, 0.5, 1.0]):
        write_snapshot(number, scale_factor)
