//! `CREATE FUNCTION`: a UDF that puts its body in its place, so that filters still reach the Parquet scan.

use async_trait::async_trait;
use datafusion::arrow::datatypes::{DataType, Field, Schema};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Column, DFSchema, internal_err, plan_datafusion_err};
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::execution::context::{FunctionFactory, RegisterFunction};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    ColumnarValue, CreateFunction, Expr, ExprSchemable, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl,
    Signature, Volatility,
};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;

#[derive(Debug)]
pub(super) struct Factory;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Inlined {
    name: String,
    signature: Signature,
    returns: DataType,
    /// Its parameters are the columns `$1`, `$2` and so on.
    body: Expr,
}

/// A function of this factory under another name.
pub(super) fn renamed(function: &ScalarUDF, name: &str) -> ScalarUDF {
    let inner: &dyn std::any::Any = &**function.inner();
    inner.downcast_ref().map_or_else(
        || function.clone(),
        |inner: &Inlined| Inlined { name: name.into(), ..inner.clone() }.into(),
    )
}

#[async_trait]
impl FunctionFactory for Factory {
    async fn create(&self, _: &SessionState, statement: CreateFunction) -> Result<RegisterFunction> {
        let types: Vec<DataType> =
            statement.args.iter().flatten().map(|parameter| parameter.data_type.clone()).collect();
        let fields: Vec<Field> = types
            .iter()
            .zip(1..)
            .map(|(kind, position)| Field::new(format!("${position}"), kind.clone(), true))
            .collect();
        let schema = DFSchema::try_from(Schema::new(fields))?;
        let body = statement
            .params
            .function_body
            .ok_or_else(|| plan_datafusion_err!("the function has no RETURN"))?;
        let body = body.transform(|expression| match expression {
            Expr::Placeholder(parameter) => {
                Ok(Transformed::yes(Expr::Column(Column::new_unqualified(parameter.id))))
            }
            other => Ok(Transformed::no(other)),
        });
        // Types are coerced before functions are inlined, so the body is coerced here.
        let body = ExprSimplifier::new(SimplifyContext::default()).coerce(body.data()?, &schema)?;
        let returns = statement.return_type.map_or_else(|| body.get_type(&schema), Ok)?;
        // Volatile, so that a call on constants is inlined too and never invoked.
        let signature = if types.is_empty() {
            Signature::nullary(Volatility::Volatile)
        } else {
            Signature::exact(types, Volatility::Volatile)
        };
        let function = Inlined {
            name: statement.name.to_lowercase(),
            signature,
            body: body.cast_to(&returns, &schema)?,
            returns,
        };
        Ok(RegisterFunction::Scalar(ScalarUDF::from(function).into()))
    }
}

impl ScalarUDFImpl for Inlined {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.returns.clone())
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        internal_err!("`{}` was not inlined", self.name)
    }

    fn simplify(&self, arguments: Vec<Expr>, _: &SimplifyContext) -> Result<ExprSimplifyResult> {
        let argument = |column: &Column| {
            arguments.get(column.name.strip_prefix('$')?.parse::<usize>().ok()?.checked_sub(1)?)
        };
        let body =
            self.body.clone().transform_up(|expression| match expression.try_as_col().and_then(argument) {
                Some(argument) => Ok(Transformed::yes(argument.clone())),
                None => Ok(Transformed::no(expression)),
            });
        body.data().map(ExprSimplifyResult::Simplified)
    }
}
