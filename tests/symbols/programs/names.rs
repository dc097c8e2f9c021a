// Names that are hard to spell. It is looked at, and never run.
use std::hint::black_box;

mod shapes {
    pub trait Area {
        fn area(&self) -> u32;
    }

    pub struct Square(pub u32);

    #[inline(always)]
    fn squared(x: u32) -> u32 {
        std::hint::black_box(x).wrapping_mul(x)
    }

    impl Area for Square {
        #[inline(never)]
        fn area(&self) -> u32 {
            squared(self.0)
        }
    }
}

fn main() {
    use shapes::Area;
    black_box(shapes::Square(black_box(3)).area());
}
