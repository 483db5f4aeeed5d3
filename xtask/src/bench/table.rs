//! Prints results as a Markdown table.

/// A heading, and how its figures are written.
pub struct Column {
    pub heading: &'static str,
    pub decimals: usize,
    /// Whether it holds ratios, whose geometric mean closes the table.
    pub has_mean: bool,
}

impl Column {
    pub const fn plain(heading: &'static str, decimals: usize) -> Self {
        Self { heading, decimals, has_mean: false }
    }

    pub const fn ratio(heading: &'static str, decimals: usize) -> Self {
        Self { heading, decimals, has_mean: true }
    }

    /// The peer's time, ours, and their ratio.
    pub const fn race() -> [Self; 3] {
        [Self::plain("Peer s", 2), Self::plain("Ours s", 3), Self::ratio("Times faster", 1)]
    }
}

/// A table that is printed a row at a time, as the results come.
pub struct Table<const N: usize> {
    columns: [Column; N],
    rows: Vec<[f64; N]>,
}

const NAME_WIDTH: usize = 24;

impl<const N: usize> Table<N> {
    /// Prints the headings.
    pub fn new(first_heading: &str, columns: [Column; N]) -> Self {
        let table = Self { columns, rows: Vec::new() };
        table.print(first_heading, |_, column| column.heading.to_owned());
        table.print(&"-".repeat(NAME_WIDTH), |_, column| format!("{:->1$}", ':', column.heading.len()));
        table
    }

    fn print(&self, name: &str, cell: impl Fn(usize, &Column) -> String) {
        let padded = |(index, column): (usize, &Column)| format!("{:>1$}", cell(index, column), column.heading.len());
        let cells: Vec<_> = self.columns.iter().enumerate().map(padded).collect();
        println!("| {name:NAME_WIDTH$} | {} |", cells.join(" | "));
    }

    /// Prints a row. A figure that is not a number is left blank, and out of the mean.
    pub fn row(&mut self, name: &str, figures: [f64; N]) {
        self.print(name, |index, column| written(figures[index], column));
        self.rows.push(figures);
    }

    /// Prints the means, if any column has one.
    pub fn finish(self) {
        if self.columns.iter().any(|column| column.has_mean) {
            self.print("Geometric mean", |index, column| {
                let figures =
                    self.rows.iter().map(|row| row[index]).filter(|figure| column.has_mean && !figure.is_nan());
                written(geometric_mean(&figures.collect::<Vec<_>>()), column)
            });
        }
        println!();
    }
}

fn written(figure: f64, column: &Column) -> String {
    if figure.is_nan() { String::new() } else { format!("{figure:.0$}", column.decimals) }
}

fn geometric_mean(figures: &[f64]) -> f64 {
    (figures.iter().map(|figure| figure.ln()).sum::<f64>() / figures.len() as f64).exp()
}
